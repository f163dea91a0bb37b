from .page import ReportContents as ReportContents, render as render
